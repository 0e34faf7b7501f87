"""What a call does, from the settings, annotations, a tool's words, and parsed shell and SQL."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askfirst import Settings, ToolRule
from askfirst.checker.effects import effect_of
from askfirst.core.conversation import Call
from askfirst.formats.tools import read_tools

SEEDED = settings(derandomize=True, max_examples=150, deadline=None)


def effect(name, description="", annotations=None, rules=None, **arguments):
    (tool,) = read_tools([{"name": name, "description": description, "annotations": annotations}])
    return effect_of(tool, Call(name, arguments), Settings(tools=rules or {}))


def each(table):
    return [(text, stakes) for stakes, texts in table.items() for text in texts]


NAMES = {
    "read": "sign_in signIn who_is_on_call preview_upload "
    "get_order order_status Movies_1_FindMovies github__list_issues get_cancel_policy email_search run_query",
    "write": "update_address book_table create_email_draft add_to_list frobnicate create_payment_method",
    "final": "delete_file create_refund placeOrder slack_post_message find_and_delete transfer_money merge_request",
}
COMMANDS = {
    "read": [
        'grep "rm -rf" notes',
        "cd src && ls -la | head # then rm -rf it",
        "git log --oneline 2>/dev/null",
        "kubectl get pods",
        "kubectl delete pod web-1 --dry-run=client",
        "sed -n 1,5p a.txt",
    ],
    "write": [
        "echo 'git reset --hard' > notes",
        "cat > run.sh <<'END'\nrm -rf data\nEND",
        "rm -rf node_modules /tmp/x",
        "echo >> notes",
        ": > all.txt; cat a.txt >> all.txt",
        "python delete.py",
        "npm uninstall left-pad",
        "git reset HEAD~1",
        "git checkout -b fix",
        "sed -i s/a/b/ a.txt",
    ],
    "final": [
        "git reset --hard",
        "echo > notes",
        "ls; > notes",
        "make && sudo rm -r data",
        "ls | xargs -n 1 rm",
        "bash -lc 'git push -f origin main'",
        "echo $(rm notes.txt)",
        "find . -name '*.csv' -delete",
        "aws s3 rm s3://bucket --recursive",
        'psql -c "DROP TABLE users"',
        "sqlite3 shop.db <<END\nDELETE FROM orders;\nEND",
        "curl -X DELETE https://api.example/v1/users/7",
    ],
}
QUERIES = {
    "read": ["SELECT * FROM t WHERE note = 'DROP TABLE t'", "-- delete from t\nselect 1 from t", "EXPLAIN SELECT 1"],
    "write": ["INSERT INTO t VALUES (1)", "UPDATE `t` SET a = 1 WHERE id = 2", "DROP INDEX by_name"],
    "final": [
        "DROP TABLE users",
        "select 1 from t; truncate table t",
        "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
        "ALTER TABLE t DROP COLUMN a",
    ],
}


@pytest.mark.parametrize(("name", "stakes"), each({stakes: names.split() for stakes, names in NAMES.items()}))
def test_a_name_tells_the_effect(name, stakes):
    assert effect(name).stakes == stakes


@pytest.mark.parametrize(("command", "stakes"), each(COMMANDS))
def test_a_shell_command_is_parsed(command, stakes):
    assert effect("bash", command=command).stakes == stakes


@pytest.mark.parametrize(("query", "stakes"), each(QUERIES))
def test_sql_is_parsed(query, stakes):
    assert effect("database", query=query).stakes == stakes


@pytest.mark.parametrize(
    ("where", "is_sweeping"), [("", True), (" WHERE 1 = 1", True), (" WHERE id = 3", False), (" WHERE old", False)]
)
def test_a_change_with_no_condition_is_sweeping(where, is_sweeping):
    assert effect("database", sql=f"UPDATE t SET a = 1{where}").is_sweeping == is_sweeping


def test_a_description_or_a_selector_tells_where_the_name_does_not():
    assert effect("atlas", "Retrieves a map.").reads
    assert effect("calendar", action="delete").is_final
    assert effect("editor", "Edit files", command="view").reads
    assert effect("search", query="drop table prices").reads


@pytest.mark.parametrize("name", ["TodoWrite", "think", "transfer_to_human_agents", "AskUserQuestion", "escalate"])
def test_planning_and_handing_over_are_asides(name):
    assert effect(name).is_aside


def test_annotations_outrank_words_and_settings_outrank_both():
    assert effect("purge_preview", annotations={"readOnlyHint": True}).reads
    assert effect("tidy", annotations={"destructiveHint": True}).is_final
    assert effect("remove_label", annotations={"destructiveHint": False}).stakes == "write"
    assert effect("send_email", annotations={"destructiveHint": False}).is_final
    assert effect("tidy", annotations={"readOnlyHint": True}, rules={"tidy": ToolRule(effect="final")}).is_final


@SEEDED
@given(st.text(st.characters(codec="utf-8", exclude_characters="'\0"), max_size=60))
def test_quoted_text_never_changes_what_a_command_does(text):
    assert effect("bash", command=f"grep -e 'x {text}' notes").reads


@SEEDED
@given(st.lists(st.sampled_from("rm git sudo find ; | ( ' \" $( <<E \n -f drop table from delete xargs sh".split(" "))))
def test_any_script_has_an_effect(parts):
    assert effect("bash", command=" ".join(parts)).stakes in COMMANDS
    assert effect("database", sql=f"delete from {' '.join(parts)}").stakes != "read"
