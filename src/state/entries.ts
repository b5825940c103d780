import type { Json } from "../json.ts";
import { CONVERSATION_SPACE, entryId, type StoreRead, type StoreWrite } from "./store.ts";

/** A store's entries as one transaction sees them, with its own writes on top. The space is its conversation's by default. */
export class Entries {
  private readonly read: StoreRead;
  private readonly space: string;
  private readonly written = new Map<string, StoreWrite>();

  constructor(read: StoreRead, conversation: string) {
    this.read = read;
    this.space = CONVERSATION_SPACE + conversation;
  }

  get<Value>(key: string, space: string = this.space): Value | undefined {
    const write = this.written.size > 0 ? this.written.get(this.idOf(space, key)) : undefined;
    return (write ? write.value : this.read(space, key)) as Value | undefined;
  }

  set(key: string, value: unknown, unsettled = false, space: string = this.space): void {
    this.written.set(this.idOf(space, key), { space, key, value: value as Json | undefined, unsettled });
  }

  writes(): StoreWrite[] {
    return [...this.written.values()];
  }

  private idOf(space: string, key: string): string {
    return space === this.space ? key : entryId(space, key);
  }
}
