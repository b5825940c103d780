import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

/** 128 bits of SHA-256, in hex. */
export function digest(text: string): string {
  return bytesToHex(sha256(utf8ToBytes(text)).subarray(0, 16));
}

/**
 * About 60 bits of a JSON value, whatever the order of its keys, as short text. It writes no JSON, which is most of
 * a digest's time. Not for where a forged match would do harm.
 */
export function quickHash(value: unknown): string {
  return `${hashOf(value, 0x811c9dc5, 0x01000193) >>> 2}.${hashOf(value, 0x9e3779b9, 0x5bd1e995) >>> 2}`;
}

function hashOf(value: unknown, seed: number, factor: number): number {
  if (typeof value === "string") return hashOfText(value, seed, factor);
  if (typeof value !== "object" || value === null) return hashOfText(String(value), ~seed, factor);
  let hash = seed;
  if (Array.isArray(value)) for (const item of value) hash = hashOf(item, mixed(hash + 1, factor), factor);
  else {
    const fields = value as Record<string, unknown>;
    for (const key of Object.keys(fields))
      hash = (hash + hashOf(fields[key], hashOfText(key, seed, factor), factor)) | 0;
  }
  return mixed(hash + (Array.isArray(value) ? 2 : 3), factor);
}

function hashOfText(text: string, seed: number, factor: number): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++) hash = mixed(hash ^ text.charCodeAt(at), factor);
  return mixed(hash ^ text.length, factor);
}

function mixed(hash: number, factor: number): number {
  const product = Math.imul(hash, factor);
  return product ^ (product >>> 15);
}
