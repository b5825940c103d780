#!/usr/bin/env bash
# Serves SmolLM2-1.7B-Instruct as "smollm2" at http://127.0.0.1:11534/v1 until interrupted. See docs/real-model.md.
# Needs micromamba and 10 GB of disk. Everything it fetches stays in MODEL_DIR.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
dir=${MODEL_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/toolrail-model}
port=${MODEL_PORT:-11534}
command -v micromamba >/dev/null || { echo "Install micromamba first: https://mamba.readthedocs.io" >&2; exit 2; }
mkdir -p "$dir"
cd "$dir"

if [ ! -f weights.gguf ]; then
  # conda-forge builds llama.cpp without AVX. Its Ollama picks a backend to suit the processor.
  [ -x env/bin/ollama ] || micromamba create -qy -p "$PWD/env" -c conda-forge 'ollama=0.24.0=cpu*' python=3.12 pip
  env/bin/python -m pip install -q gguf==0.19.0 ml_dtypes==0.7.0 safetensors==0.8.0
  mkdir -p download
  for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
    curl -fL# -o "download/$file" "https://huggingface.co/HuggingFaceTB/SmolLM2-1.7B-Instruct/resolve/main/$file"
  done
  env/bin/python "$here/model/to-gguf.py" download download/weights.gguf
  mv download/weights.gguf .
  rm -r download
fi

# Ollama keeps its files under HOME.
export HOME=$PWD OLLAMA_HOST=127.0.0.1:$port OLLAMA_NO_CLOUD=1 OLLAMA_KEEP_ALIVE=-1
env/bin/ollama serve >server.log 2>&1 &
server=$!
trap 'kill $server 2>/dev/null || true' EXIT
until grep -q "Listening on" server.log; do
  kill -0 $server 2>/dev/null || { cat server.log >&2; exit 1; }
  sleep 0.5
done

cp "$here/model/Modelfile" .
[ -z "${MODEL_THREADS:-}" ] || echo "PARAMETER num_thread $MODEL_THREADS" >>Modelfile
env/bin/ollama create smollm2 --quantize q4_K_M
echo "Serving smollm2 at http://$OLLAMA_HOST/v1"
wait $server
