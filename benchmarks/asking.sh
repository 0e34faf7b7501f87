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
    talk=(clarifymt --limit 24 --max-tokens 60 "${model[@]}")
    dialogue=(dialogue --data "$data/bfcl/BFCL_v4_simple_python.json" --split test --limit 48 --max-turns 6 --max-tokens 80)
    for policy in never-ask prompt grounded; do
        run "model-clarifymt-$policy" "${talk[@]}" --policy $policy
    done
    for policy in never-ask grounded; do
        run "model-dialogue-$policy" "${dialogue[@]}" "${model[@]}" --policy $policy
    done
    run model-clarifymt-agent "${talk[@]}" --policy clarify-agent
    for part in perceiver forecaster tracker conflict; do
        run "model-clarifymt-without-$part" "${talk[@]}" --policy clarify-agent --without $part
    done
    for policy in uncertainty react-ue uam; do
        run "model-alfworld-$policy" alfworld --data "$data/alfworld" --limit 6 --max-turns 3 --max-tokens 120 "${model[@]}" --policy $policy
    done
fi

askfirst report "$runs" --output "$runs/report.html"
