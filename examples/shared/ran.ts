/** A call whose body ran. Each example's tools keep a list of these, so you can see what got through. */
export interface Ran {
  tool: string;
  args: Record<string, unknown>;
}

export function formatCall({ tool, args }: Ran): string {
  return `${tool}(${Object.keys(args).length > 0 ? JSON.stringify(args) : ""})`;
}
