import { createHash } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findPii, maskPii, PII_KINDS } from "./find-pii.ts";

const kindsIn = (text) => findPii({ text }, PII_KINDS).map(({ kind }) => kind);

const PERSONAL = {
  email: [
    "mail pat@example.com.",
    "<Pat.O'Neil+tag@mail.example.co.uk>",
    "josé@exämple.de",
    "ｐａｔ＠ｅｘａｍｐｌｅ．ｃｏｍ",
    "pat@\u200bexample.com",
    "https://example.com/?to=pat%40example.com",
    "pat@163.com",
    "digit@example.com",
  ],
  phone: [
    "owner of +1 202 555 0143",
    "+12025550143",
    "+44 (0)20 7946 0958",
    "+33.1.23.45.67.89",
    "tel:+1-202-555-0143",
    "(202) 555-0143",
    "202-555-0143",
    "202.555.0143.",
    "202-555-0143x12",
    "1-800-555-0143",
    "202\u2011555\u20110143",
    "020 7946 0958",
    "07700 900123",
    "01 23 45 67 89",
    "(11) 91234-5678",
    "电话138 0013 8000",
  ],
  card: [
    "charge on 4111 1111 1111 1111",
    "4111-1111-1111-1111",
    "4111111111111111.",
    "4111111111111111.0",
    "4111 1111 1111 1111 12 28 123",
    "2026 4111 1111 1111 1111",
    "4111\u00a01111  1111\n1111",
    "4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1",
    "card4111111111111111",
    "card_number-4111111111111111-1228",
    "mine—4111111111111111",
    "it is4111 1111 1111 1111",
    "a line\\n4111111111111111",
    "5555555555554444",
    "2223003122003222",
    "3782 822463 10005",
    "30569309025904",
    "6011111111111117",
    "3530111333300000",
    "4222222222222",
    "q=4111%201111%201111%201111",
  ],
  ssn: ["who has 123-45-6789", "SSN:123-45-6789.", "123–45–6789", "987-65-4321"],
  iban: [
    "bank for GB82 WEST 1234 5698 7654 32 please",
    "gb82west12345698765432",
    "DE89 3704 0044 0532 0130 00",
    "IBANDE89370400440532013000",
    "FR14 2004 1010 0505 0001 3M02 606",
    "NL91 ABNA 0417 1643 00",
    "NO93 8601 1117 947",
    "BE68-5390-0754-7034",
    "CH93 0076 2011 6238 5295 7",
    "MT84 MALT 0110 0001 2345 MTLC AST0 01S",
  ],
};

const HARMLESS = [
  "How do I enroll in the Gold plan before 2026-12-25?",
  "order 4111111111111112 firmware 10.2.14",
  "2026-12-25T10:30:00+05:30 2026-12-25 10:30:00 +0530",
  "01-02-2026 10:30, 01.02.2026, 01/02/2026 1030, 01.02.26 10.30",
  "2021 2022 2023 2024",
  "1766719333000",
  "lodash@4.17.21 react@19.0.0-rc.next @scope/name@latest v1.0.0+20130313144700",
  "logo@2x.png git@github.com:org/repo.git meet @ 5.pm",
  "Chrome 120.0.6099.109 at 192.168.100.200",
  "$1,234,567.89, 1 234 567 890, +1234567.89, +10 000 000, +12.5%",
  "+37.7749295 -122.4194155",
  "0.4111111111111111",
  "ORD-123-456-7890 112-1234567-1234567 #W2378156 2025550143",
  "ISBN 978-0-306-40615-7, 0-306-40615-2",
  "Boston 02134-1234",
  "550e8400-e29b-41d4-a716-446655440000",
  "a4111111111111111f pi_4111111111111111 41111111-1111-1111-a716-446655440000 X123-45-6789",
  "000-12-3456 123-00-4567 9123-45-6789 123-45-67890",
  "GB82 WEST 1234 5698 7654 33",
];

describe("findPii", () => {
  for (const [kind, texts] of Object.entries(PERSONAL)) {
    it.each(texts)(`finds ${kind} in %j`, (text) => expect(kindsIn(text)).toEqual([kind]));
  }

  it.each(HARMLESS)("finds nothing in %j", (text) => expect(kindsIn(text)).toEqual([]));

  it("raises no alarm on dates, versions, prices and coordinates", () => {
    const date = fc.date({ min: new Date(0), max: new Date("2100-01-01"), noInvalidDate: true });
    const harmless = fc.oneof(
      date.map((d) => d.toISOString()),
      date.map((d) => d.toLocaleString("de-DE")),
      date.map((d) => d.toLocaleString("en-GB")),
      date.map((d) => String(d.getTime() % 4e12)),
      fc.array(fc.nat(255), { minLength: 2, maxLength: 4 }).map((parts) => parts.join(".")),
      fc.nat(1e9).map((cents) => `+${(cents / 100).toFixed(2)}`),
      fc.double({ min: -180, max: 180, noNaN: true }).map(String),
    );
    fc.assert(
      fc.property(harmless, (text) => kindsIn(text).length === 0),
      { seed: 1, numRuns: 3000 },
    );
  });

  it("raises no alarm on UUIDs, hashes and ULIDs", () => {
    const ids = Array.from({ length: 20_000 }, (_, seed) => {
      const hash = createHash("sha256").update(String(seed)).digest();
      const hex = hash.toString("hex");
      const uuid = hex.replace(/^(.{8})(.{4}).(.{3})(.{4})(.{12}).*/, "$1-$2-4$3-$4-$5");
      const ulid = `01${Array.from(hash.subarray(0, 24), (byte) => "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[byte % 32]).join("")}`;
      return `${uuid} ${hex} /orders/${uuid.toUpperCase()}?v=${hex.slice(0, 40)}, ${ulid}`;
    });
    expect(ids.filter((text) => kindsIn(text).length > 0)).toEqual([]);
  });

  it("names each argument, at any depth, in the order written", () => {
    const args = {
      number: 4111111111111111,
      filters: [{ note: "pat@example.com or 123-45-6789" }],
      ok: true,
      no: null,
    };
    expect(findPii(args, PII_KINDS)).toEqual([
      { argument: "number", kind: "card" },
      { argument: "filters[0].note", kind: "email" },
      { argument: "filters[0].note", kind: "ssn" },
    ]);
  });

  it("looks only for the kinds asked", () => {
    expect(findPii({ a: "pat@example.com", b: "123-45-6789" }, ["ssn"])).toEqual([{ argument: "b", kind: "ssn" }]);
  });

  it("scans keys, and never shows one that may be personal", () => {
    expect(findPii({ to: { "pat@example.com": 1 } }, ["email"])).toEqual([{ argument: "to.<key>", kind: "email" }]);
    expect(findPii({ "pat@example.com": { n2025550143: { home: "202-555-0143" } } }, ["phone"])).toEqual([
      { argument: "<key>.<key>.home", kind: "phone" },
    ]);
  });

  it("scans what a schema made of the arguments", () => {
    const args = {
      url: new URL("https://example.com/?to=pat@example.com"),
      set: new Set(["123-45-6789"]),
      map: new Map([["card", 4111111111111111n]]),
    };
    expect(findPii(args, PII_KINDS).map(({ argument }) => argument)).toEqual(["url", "set[0]", "map.card"]);
    expect(findPii("pat@example.com", PII_KINDS)).toEqual([{ argument: "args", kind: "email" }]);
  });

  it("survives cycles and any depth, and keeps its answer short", () => {
    let deep = { note: "pat@example.com" };
    deep.self = deep;
    for (let i = 0; i < 50_000; i++) deep = { a: deep };
    expect(findPii(deep, PII_KINDS)).toEqual([{ argument: "a.a.a.a.a.a.a.a.a.a.a.a…", kind: "email" }]);
    expect(findPii({ to: Array(1000).fill("pat@example.com") }, PII_KINDS)).toHaveLength(20);
  });

  it.each(["a", "1", "1 ", "1111 ", "a@", "a.", "@a-", "+1", "DE00", " ", "\u0301\u0316", "%41"])(
    "reaches the end of a megabyte of %j",
    (unit) => expect(kindsIn(`${unit.repeat(1e6 / unit.length)}; 123-45-6789`)).toContain("ssn"),
  );
});

describe("maskPii", () => {
  it.each(Object.values(PERSONAL).flat())("leaves nothing to find in %j, and keeps the rest", (text) => {
    const masked = maskPii(`before; ${text} ;after`, PII_KINDS);
    expect(kindsIn(masked)).toEqual([]);
    expect(masked).toMatch(/^before; .*\[(email|phone|card|ssn|iban)\].* ;after$/);
    expect(masked).not.toMatch(/@|\d{5}|1111/);
  });

  it("keeps the shape, and what was not asked for", () => {
    const args = {
      note: "Pay  4111 1111 1111 1111,\n\nthen tell pat.o@example.com.",
      rows: [4111111111111111, 5, null, { ssn: "123-45-6789" }],
      to: { "a@example.com": 1, "b@example.com": 2 },
    };
    const before = structuredClone(args);
    expect(maskPii(args, ["card", "email"])).toEqual({
      note: "Pay  [card],\n\nthen tell [email].",
      rows: ["[card]", 5, null, { ssn: "123-45-6789" }],
      to: { "[email]": 1, "[email]#2": 2 },
    });
    expect(args).toEqual(before);
  });

  it("survives cycles and any depth", () => {
    let deep = { note: "pat@example.com" };
    deep.self = deep;
    for (let i = 0; i < 50_000; i++) deep = { a: deep };
    expect(findPii(maskPii(deep, PII_KINDS), PII_KINDS)).toEqual([]);
  });
});
