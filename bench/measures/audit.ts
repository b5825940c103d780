import { deepStrictEqual, strictEqual } from "node:assert/strict";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { airlineAgent } from "../airline/players.ts";
import { type Counts, type Shape, writeRecording } from "../airline/recording.ts";
import { importBuilt } from "../harness/built.ts";
import { type Contender, race } from "../harness/race.ts";
import { scratchFolder } from "../harness/scratch-folder.ts";
import { compare, formatBytes, formatTime, type Row } from "../harness/table.ts";

const { audit } = await importBuilt("audit/index.js");

const LIMIT = 2;
const BYTES = 100e6;

function reading(shape: Shape, read: (path: string, expected: Counts) => Promise<void>): Contender {
  const path = join(scratchFolder(), "recording.jsonl");
  const counts = writeRecording(path, shape, BYTES);
  return {
    async run() {
      await read(path, counts);
      return 1;
    },
  };
}

async function parseLines(path: string, expected: Counts): Promise<void> {
  let conversations = 0;
  let rest = "";
  for await (const chunk of createReadStream(path, { encoding: "utf8", highWaterMark: 2 ** 20 })) {
    const lines = (chunk as string).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) if (JSON.parse(line).messages.length > 0) conversations++;
  }
  strictEqual(conversations, expected.conversations);
}

function auditing(shape: Shape): Contender {
  const { policy } = airlineAgent();
  return reading(shape, async (path, expected) => {
    const { conversations, calls, violations, errors, notChecked } = await audit(policy, path);
    deepStrictEqual(
      { conversations, calls, violations: violations.length, errors, notChecked },
      { ...expected, errors: [], notChecked: [] },
    );
  });
}

export const contenders = {
  parseChat: () => reading("chat", parseLines),
  chat: () => auditing("chat"),
  parseDense: () => reading("dense", parseLines),
  dense: () => auditing("dense"),
};

export async function measure(): Promise<Row[]> {
  const times = await race(import.meta.url, contenders, { rounds: 9 });
  const variants = [
    ["chats", times.parseChat, times.chat],
    ["calls alone", times.parseDense, times.dense],
  ] as const;
  return variants.flatMap(([shape, parsed, audited]) => [
    { measure: `${formatBytes(BYTES)} of ${shape}: read, and \`JSON.parse\` each line`, figure: formatTime(parsed) },
    {
      measure: `${formatBytes(BYTES)} of ${shape}: audit`,
      figure: formatTime(audited),
      ...compare(audited.median / parsed.median, "parsing", LIMIT),
    },
  ]);
}
