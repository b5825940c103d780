/** Input that can't be audited. Whoever catches it adds the file and the line. */
export class UnreadableError extends Error {}
