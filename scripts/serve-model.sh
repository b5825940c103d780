#!/usr/bin/env bash
# Serves "smollm3" (the default) or "granite" at http://127.0.0.1:11534/v1 until interrupted. See docs/real-model.md.
# Needs Python 3.10, a C++ compiler and 10 GB of disk. Everything it fetches stays in MODEL_DIR.
set -euo pipefail

name=${1:-smollm3}
case $name in
  smollm3) repository=HuggingFaceTB/SmolLM3-3B ;;
  granite) repository=ibm-granite/granite-3.3-2b-instruct ;;
  *) echo "Usage: serve-model.sh [smollm3|granite]" >&2; exit 2 ;;
esac

here=$(cd "$(dirname "$0")" && pwd)
dir=${MODEL_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/toolrail-model}
mkdir -p "$dir"
cd "$dir"

[ -x venv/bin/pip ] || python3 -m venv venv
# The first run compiles llama.cpp for this processor.
CMAKE_ARGS="-DLLAVA_BUILD=OFF -DGGML_OPENMP=OFF" \
  venv/bin/pip install -q llama-cpp-python==0.3.38 gguf==0.19.0 ml_dtypes==0.7.0 safetensors==0.8.0

if [ ! -f "$name.gguf" ]; then
  mkdir -p "$name.download"
  for file in config.json tokenizer.json tokenizer_config.json model-0000{1,2}-of-00002.safetensors; do
    curl -fL# -o "$name.download/$file" "https://huggingface.co/$repository/resolve/main/$file"
  done
  venv/bin/python "$here/model/to-gguf.py" "$name.download" "$name.download/weights.gguf"
  mv "$name.download/weights.gguf" "$name.gguf"
  rm -r "$name.download"
fi

exec venv/bin/python -B "$here/model/serve.py" "$name" "$name.gguf" "${MODEL_PORT:-11534}" "${MODEL_THREADS:-1}"
