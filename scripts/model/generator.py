"""Greedy text generation for several prompts at once, which even on a CPU is faster than one by one."""

import os
import queue
from concurrent.futures import Future
from dataclasses import dataclass, field

import llama_cpp as llama
import numpy as np
from llama_cpp._internals import LlamaModel

SLOTS = 96
CACHE_TOKENS = 16384
BATCH_TOKENS = 4096


@dataclass
class Job:
    prompt: list[int]
    limit: int
    output: list[int] = field(default_factory=list)
    done: Future = field(default_factory=Future)


class Generator:
    def __init__(self, path: str, threads: int) -> None:
        llama.llama_backend_init()
        self.model = LlamaModel(path_model=path, params=llama.llama_model_default_params(), verbose=False)
        params = llama.llama_context_default_params()
        params.n_ctx, params.n_batch, params.n_seq_max = CACHE_TOKENS, BATCH_TOKENS, SLOTS
        params.n_threads = params.n_threads_batch = threads
        params.kv_unified = True
        # From 64 rows on, attention is computed over the whole cache, and not over each row's own prompt.
        params.n_ubatch = 60
        self.context = llama.llama_init_from_model(self.model.model, params)
        self.memory = llama.llama_get_memory(self.context)
        self.batch = llama.llama_batch_init(BATCH_TOKENS, 0, 1)
        self.waiting: queue.Queue[Job] = queue.Queue()
        self.active: dict[int, Job] = {}
        # The tokens that each slot has computed. The slot that was used longest ago comes first.
        self.cached: dict[int, list[int]] = {slot: [] for slot in range(SLOTS)}

    def generate(self, prompt: str, limit: int) -> tuple[str, int, int]:
        """The text that follows the prompt, and the number of tokens in each. Any thread may call it."""
        job = Job(self.model.tokenize(prompt.encode(), add_bos=False, special=True), limit)
        if len(job.prompt) > BATCH_TOKENS - SLOTS:
            raise ValueError(f"The prompt has {len(job.prompt)} tokens, and the limit is {BATCH_TOKENS - SLOTS}.")
        self.waiting.put(job)
        job.done.result()
        pieces = (self.model.token_to_piece(token, special=True).rstrip(b"\0") for token in job.output)
        return b"".join(pieces).decode(errors="replace"), len(job.prompt), len(job.output)

    def run(self) -> None:
        while True:
            # One new prompt a step, so that the next can share its start.
            if not self.active or (not self.waiting.empty() and len(self.active) < SLOTS // 3):
                self.admit(self.waiting.get())
            self.step()

    def admit(self, job: Job) -> None:
        shared = {slot: len(os.path.commonprefix([tokens, job.prompt[:-1]])) for slot, tokens in self.cached.items()}
        source = max(shared, key=shared.__getitem__)
        slot = next(each for each in self.cached if each != source and each not in self.active)
        self.forget(slot)
        llama.llama_memory_seq_cp(self.memory, source, slot, 0, shared[source])
        del self.cached[slot]
        self.cached[slot] = job.prompt[: shared[source]]
        self.active[slot] = job

    def forget(self, slot: int) -> None:
        llama.llama_memory_seq_rm(self.memory, slot, -1, -1)
        self.cached[slot] = []

    def step(self) -> None:
        """Gives every active job one more token."""
        batch, size, last_row = self.batch, 0, {}
        for slot, job in self.active.items():
            tokens = job.prompt + job.output
            for position in range(len(self.cached[slot]), len(tokens)):
                batch.token[size], batch.pos[size] = tokens[position], position
                batch.n_seq_id[size], batch.seq_id[size][0] = 1, slot
                batch.logits[size] = position == len(tokens) - 1
                size += 1
            last_row[slot] = size - 1
        batch.n_tokens = size
        while status := llama.llama_decode(self.context, batch):
            idle = [slot for slot, tokens in self.cached.items() if tokens and slot not in self.active]
            if status != 1 or not idle:
                raise RuntimeError(f"llama_decode returned {status}. Send fewer requests at once.")
            self.forget(idle[0])

        for slot, row in last_row.items():
            job = self.active[slot]
            self.cached[slot] = job.prompt + job.output
            logits = np.ctypeslib.as_array(llama.llama_get_logits_ith(self.context, row), (self.model.n_vocab(),))
            token = int(logits.argmax())
            ended = llama.llama_vocab_is_eog(self.model.vocab, token)
            if not ended:
                job.output.append(token)
            if ended or len(job.output) == job.limit:
                self.active.pop(slot).done.set_result(None)
