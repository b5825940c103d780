// The CEL library's own functions parse and count in the machine's zone.

const RFC_3339 =
  /^(\d{4}-\d\d-\d\d)(?:[T ]((?:[01]\d|2[0-3]):[0-5]\d):([0-5]\d|60)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)?)?$/i;
const OFFSET = /^([+-]?)([01]\d|2[0-3]):([0-5]\d)(?::(\d\d))?$/;
const [EARLIEST, LATEST] = [Date.parse("0000-01-01T00:00:00Z"), Date.parse("9999-12-31T23:59:59.999Z")];
const DAY = 86_400_000;
const MAX_CACHED_ZONES = 100;

/** RFC 3339 or a bare date. With no zone it is UTC. */
export function parseTimestamp(text: string): Date {
  const [, date, time = "00:00", second = "00", fraction = "", zone = "Z"] = RFC_3339.exec(text) ?? [];
  // `Date` would take February 30 for a day in March.
  if (date === undefined || !new Date(date).toJSON()?.startsWith(date))
    throw new Error("timestamp() takes RFC 3339, such as 2026-05-15T15:00:00Z, or a date, such as 2026-05-15");
  // It has no leap seconds either, so one is the last moment of its minute.
  const seconds = second === "60" ? "59.999" : `${second}.${fraction.slice(0, 3).padEnd(3, "0")}`;
  return new Date(`${date}T${time}:${seconds}${zone.toUpperCase()}`);
}

export function timestampOfSeconds(seconds: number | bigint): Date {
  const time = Math.round(Number(seconds) * 1000);
  if (time >= EARLIEST && time <= LATEST) return new Date(time);
  throw new Error("timestamp() takes seconds since 1970, up to the year 9999");
}

export function formatTimestamp(timestamp: Date): string {
  return timestamp.toISOString().replace(/\.?0*Z$/, "Z");
}

/** CEL's getters. Each reads a date whose UTC fields show the wanted zone's clock. */
export const TIMESTAMP_FIELDS: Readonly<Record<string, (clock: Date) => number>> = {
  getFullYear: (clock) => clock.getUTCFullYear(),
  getMonth: (clock) => clock.getUTCMonth(),
  getDate: (clock) => clock.getUTCDate(),
  getDayOfMonth: (clock) => clock.getUTCDate() - 1,
  getDayOfWeek: (clock) => clock.getUTCDay(),
  getDayOfYear: (clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY,
  getHours: (clock) => clock.getUTCHours(),
  getMinutes: (clock) => clock.getUTCMinutes(),
  getSeconds: (clock) => clock.getUTCSeconds(),
  getMilliseconds: (clock) => clock.getUTCMilliseconds(),
};

/** `zone` is a name such as `Europe/Paris`, or an offset such as `+05:30`. */
export function clockIn(timestamp: Date, zone: string): Date {
  const offset = OFFSET.exec(zone) ?? OFFSET.exec(offsetOfZone(timestamp, zone));
  if (!offset) throw new Error(`The offset of the time zone ${zone} could not be read`);
  const [, sign, hours, minutes, seconds = 0] = offset;
  const shift = (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) * 1000;
  return new Date(timestamp.getTime() + (sign === "-" ? -shift : shift));
}

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

function offsetOfZone(timestamp: Date, timeZone: string): string {
  const format =
    zoneFormats.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  if (zoneFormats.size < MAX_CACHED_ZONES) zoneFormats.set(timeZone, format);
  const name = format.formatToParts(timestamp).find(({ type }) => type === "timeZoneName")?.value ?? "";
  return name === "GMT" ? "00:00" : name.slice("GMT".length);
}
