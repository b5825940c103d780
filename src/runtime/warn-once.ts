const warned = new Set<string>();

/** A process warning, once for each message. */
export function warnOnce(message: string): void {
  if (warned.has(message)) return;
  warned.add(message);
  if (typeof globalThis.process?.emitWarning === "function") process.emitWarning(message, "ToolrailWarning");
  else console.warn(`toolrail: ${message}`);
}
