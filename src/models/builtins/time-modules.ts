import {
  asNumber,
  asString,
  type Callable,
  define,
  fail,
  Module,
  repr,
  type Value,
  wrongType,
} from "../../jinja/index.js";
import { FIRST_FIELDS, strptime } from "./calendar.js";
import { asZone, clockWith, DateTime, FIELD_PARAMETERS } from "./datetime.js";
import { SECOND, TimeDelta, timedelta } from "./timedelta.js";
import { UTC, Zone } from "./timezone.js";

/** Past the last year that a date may have, and within what `Date` can hold. */
const MAX_SECONDS = 1e12;

function now(): bigint {
  return BigInt(Date.now()) * 1000n;
}

/** Without a zone, gives this machine's local time as a naive datetime. */
function timeAt(instant: bigint, zone: Zone | undefined): DateTime {
  return zone ? DateTime.at(instant, zone) : new DateTime(DateTime.at(instant, Zone.named()).clock);
}

function instantOf(seconds: Value): bigint {
  const count = asNumber(seconds, "The timestamp");
  if (!(Math.abs(count) < MAX_SECONDS)) fail("A date falls outside the years 1 to 9999.");
  return BigInt(Math.round(count * Number(SECOND)));
}

function fromIsoFormat(isDate: boolean): Callable {
  return define("fromisoformat", ["text"], (text) => {
    const time =
      DateTime.fromIso(asString(text, "The date"), false) ?? fail(`${repr(text)} is not an ISO date.`);
    return isDate ? time.date : time;
  });
}

const date = new Module(
  "date",
  { today: define("today", [], () => timeAt(now(), undefined).date), fromisoformat: fromIsoFormat(true) },
  define(
    "date",
    ["year", "month", "day"],
    (year, month, day) => new DateTime(clockWith(FIRST_FIELDS, [year, month, day]), true),
  ),
);

const datetime = new Module(
  "datetime",
  {
    now: define("now", ["tz?"], (zone) => timeAt(now(), asZone(zone))),
    today: define("today", [], () => timeAt(now(), undefined)),
    utcnow: define("utcnow", [], () => new DateTime(now())),
    fromtimestamp: define("fromtimestamp", ["timestamp", "tz?"], (seconds, zone) =>
      timeAt(instantOf(seconds), asZone(zone)),
    ),
    utcfromtimestamp: define(
      "utcfromtimestamp",
      ["timestamp"],
      (seconds) => new DateTime(instantOf(seconds)),
    ),
    fromisoformat: fromIsoFormat(false),
    strptime: define("strptime", ["text", "format"], (text, format) => {
      const { clock, offset } = strptime(asString(text, "The date"), asString(format, "The format"));
      return new DateTime(clock, false, offset === undefined ? undefined : Zone.fixed(offset));
    }),
    strftime: define("strftime", ["time", "format"], (time, format) =>
      time instanceof DateTime
        ? time.format(asString(format, "The format"))
        : wrongType(time, "Expected a date"),
    ),
  },
  define("datetime", [...FIELD_PARAMETERS, "tzinfo?"], (...values) => {
    if (values.slice(0, 3).includes(undefined)) fail("datetime() needs a year, a month and a day.");
    return new DateTime(clockWith(FIRST_FIELDS, values), false, asZone(values[7]));
  }),
);

const timezone = new Module(
  "timezone",
  { utc: UTC },
  define("timezone", ["offset"], (offset) =>
    offset instanceof TimeDelta
      ? Zone.fixed(offset.length)
      : wrongType(offset, "The offset must be a timedelta"),
  ),
);

export const datetimeModule = new Module("modules.datetime", { date, datetime, timedelta, timezone });

export const pytzModule = new Module("modules.pytz", {
  utc: UTC,
  UTC,
  timezone: define("timezone", ["zone"], (name) => Zone.named(asString(name, "The time zone"))),
});
