#!/usr/bin/env bash
# Makes the runs behind docs/results.md's benchmarks of asking, and a report. Run it again to resume.
# Usage: asking.sh DATA RUNS [URL of a server of SmolLM2-360M-Instruct]
set -euo pipefail
data=$1 runs=$2 url=${3:-}

run() {
    echo "$1"
    askfirst eval "${@:2}" --output "$runs/$1.jsonl" --json >/dev/null || [[ $? == 1 ]]
}

for policy in grounded schema; do
    for set in unseen unseen-2; do
        run "$set-$policy" calls --data "$(dirname "$0")/data/$set.jsonl" --policy $policy
    done
    run "when2call-$policy" when2call --data "$data/when2call" --policy $policy
    run "bfcl-$policy" dialogue --data "$data/bfcl" --split test --policy $policy
    run "glaive-$policy" dialogue --data "$data/glaive" --policy $policy
    for file in Dialog CallDecision Singlecall; do
        run "functionchat-$file-$policy" functionchat --data "$data/functionchat/FunctionChat-$file.jsonl" --policy $policy
    done
done
for set in unseen unseen-2; do
    run "$set-words" calls --data "$(dirname "$0")/data/$set.jsonl" --no-encoder
done
run clarifymt-grounded clarifymt
for set in in3 alfworld webshop; do
    run "$set-grounded" $set --data "$data/$set"
done

if [[ $url ]]; then
    model=(--model smollm2-360m --base-url "$url" --cache "$runs/replies")
    for policy in prompt chain-of-thought majority-vote intent-sim clarify-agent{,-full} uncertainty{,-prompt-only} react-ue uam; do
        run "model-$policy" clarifymt --limit 4 "${model[@]}" --policy $policy
    done
fi

askfirst report "$runs" --output "$runs/report.html"
