// Streams, against what tests/deploy/conformance.py wrote.
import assert from "node:assert/strict";
import { test } from "node:test";
import type { Answer, Forecaster, Options, Values } from "fc-edge";
import { assertClose, assertTime, model, RUNTIMES, read, refuses } from "./cases.ts";

interface Expected extends Record<"forecast" | "q0.1" | "mean", Record<string, number[]>> {
  time: string | null;
  status: string;
  details: (Record<"time" | "series" | "kind" | "since", string> & Record<"value" | "expected" | "score", number>)[];
  stale: Record<string, string>;
  fallback: string[];
  future_missing?: string[];
}

interface Case {
  name: string;
  model: string;
  options: Options & { alarm_every?: number };
  tolerance: number[];
  steps: { restart?: true; time: string; values: Values; answer?: Expected }[];
}

const MONTHS = Array.from({ length: 40 }, (_, months) => ({
  time: Temporal.PlainDate.from("2020-01-01").add({ months }),
  values: { north: 100 + (months % 12) },
}));
const LAST = MONTHS.at(-1) as (typeof MONTHS)[0];

for (const each of read<Case[]>("streams.json")) {
  for (const [runtime, load] of RUNTIMES)
    test(`${runtime}: ${each.name}`, async () => replay(each, await load(each.model)));
  test(`${each.name}, restored at every row`, async () => replay(each, await model(each.model), true));
}

test("a history, and another model's state, lead to the same forecast as their rows", async () => {
  const [monthly, older] = [await model("monthly.onnx"), await model("format_1.onnx")];
  const expected = (await monthly.forecast(MONTHS)).series.get("north")?.median;
  const state = await (await older.stream(MONTHS.slice(0, -1))).save();
  for (const stream of [await monthly.stream(MONTHS.slice(0, -1)), await monthly.restore(state)]) {
    assertClose((await stream.push(LAST.time, LAST.values)).forecast?.series.get("north")?.median, expected ?? []);
  }
});

test("calls that are not awaited keep their order", async () => {
  const monthly = await model("monthly.onnx");
  const [hasty, patient] = [await monthly.stream(), await monthly.stream()];
  const answers = MONTHS.map(({ time, values }) => hasty.push(time, values));
  const state = hasty.save();
  for (const { time, values } of MONTHS) await patient.push(time, values);
  assert.equal(await state, await patient.save());
  for (const [row, answer] of (await Promise.all(answers)).entries())
    assertTime(answer.time, String(MONTHS[row]?.time));
});

test("a model of every day takes over from one of weekdays", async () => {
  const days = [15, 16, 17, 18, 19, 22, 23, 24, 25, 26].map((day) => ({
    time: `2024-01-${day}`,
    values: { north: day },
  }));
  const [daily, saturday] = [await model("daily.onnx"), { time: "2024-01-27", values: { north: 27 } }];
  const stream = await daily.restore(await (await (await model("weekdays.onnx")).stream(days)).save());
  const expected = (await daily.forecast([...days, saturday])).series.get("north")?.median;
  assertClose(
    (await stream.push(saturday.time, saturday.values)).forecast?.series.get("north")?.median,
    expected ?? [],
  );
});

test("a state of an alarm graph with fewer columns keeps them, and gains zeros", async () => {
  const monthly = await model("monthly.onnx");
  const saved = JSON.parse(await (await monthly.stream(MONTHS)).save());
  const width = saved.watch.state.length / monthly.card.series.length;
  const fewer = saved.watch.state.map((_: number, at: number) => at).filter((at: number) => at % width < width - 2);
  const older = JSON.stringify({ ...saved, watch: { ...saved.watch, state: fewer, before: fewer } });
  assert.deepEqual(
    JSON.parse(await (await monthly.restore(older)).save()).watch.state,
    saved.watch.state.map((_: number, at: number) => (at % width < width - 2 ? at : 0)),
  );
});

test("what does not fit is refused", async () => {
  const [monthly, hourly, rooms] = [await model("monthly.onnx"), await model("hourly.onnx"), await model("rooms.onnx")];
  const state = await (await monthly.stream(MONTHS)).save();
  await refuses("damaged", monthly.restore(state.slice(0, state.length / 2)));
  await refuses("damaged", monthly.restore("{}"));
  await refuses("another stream", hourly.restore(state));
  await refuses("not 3", hourly.stream([], { alarmEvery: { hours: 3 } }));
  await refuses("one label", rooms.stream(["lab", "hall"].map((label) => ({ time: LAST.time, label, values: {} }))));
});

async function replay(each: Case, forecaster: Forecaster, always = false): Promise<void> {
  const options = { ...each.options, alarmEvery: each.options.alarm_every };
  let stream = await forecaster.stream([], options);
  for (const { restart, time, values, answer } of each.steps) {
    if (restart || (always && answer)) stream = await forecaster.restore(await stream.save(), options);
    if (restart) continue;
    const got = await stream.push(time, values);
    if (answer) compare(got, answer, each.tolerance, time);
  }
}

function compare(got: Answer, expected: Expected, tolerance: number[], at: string): void {
  const series = [...(got.forecast?.series ?? [])];
  const names = series.map(([name]) => name);
  assert.deepEqual(
    [at, got.status, names, Object.fromEntries(got.stale), got.futureMissing],
    [at, expected.status, Object.keys(expected.forecast), expected.stale, expected.future_missing ?? []],
  );
  assertTime(got.time, expected.time);
  for (const [place, [name, { median, mean, quantile, fallback }]] of series.entries()) {
    assertClose(median, expected.forecast[name], tolerance[place]);
    assertClose(mean, expected.mean[name], tolerance[place]);
    assertClose(quantile(0.1), expected["q0.1"][name], tolerance[place]);
    assert.equal(fallback, expected.fallback.includes(name));
  }
  const kinds = (alarms: { series: string; kind: string }[]) => alarms.map(({ series, kind }) => [at, series, kind]);
  assert.deepEqual(kinds(got.alarms), kinds(expected.details));
  for (const [place, alarm] of got.alarms.entries()) {
    const detail = expected.details[place] as Expected["details"][0];
    assertTime(alarm.time, detail.time);
    assertTime(alarm.since, detail.since);
    assertClose([alarm.value, alarm.expected], [detail.value, detail.expected], tolerance[names.indexOf(alarm.series)]);
    assertClose([alarm.score], [detail.score], 0.011);
  }
}
