// Python clients: loading, a step and each exercise's verdict in Chromium, and grading on the command line.
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, Page } from "@playwright/test";
import { createInitialState } from "../src/engine/saved.ts";
import { callEngine } from "../tests/support/engine.ts";
import { CLICK_MS, measureLatencies, openLab, Report, resolveRepositoryPath, timeSearch, withBrowser } from "./support.ts";

const CLASS_SIZE = 60;
const PRELUDE = "import time, redis\nr = redis.Redis(decode_responses=True)\n";
const READ = 'left = int(r.get("stock"))\nif left == 0: return "sold out"';
const WRITE = 'pipe.multi()\npipe.set("stock", left - 1).incr("orders").execute()\nreturn "bought"';

function indent(code: string): string {
  return code.replaceAll(/^/gm, "    ");
}

function formatRetryLoop(header: string, body: string, handler = "continue"): string {
  return `${header}:\n${indent(`try:\n${indent(`with r.pipeline() as pipe:\n${indent(body)}`)}\nexcept redis.WatchError:\n${indent(handler)}`)}`;
}

/** Ways to answer the flash sale, each with the status that it deserves. */
const ATTEMPTS: [program: string, status: string][] = [
  [formatRetryLoop("while True", `pipe.watch("stock")\n${READ}\n${WRITE}`), "passed"],
  [formatRetryLoop("for attempt in range(10)", `pipe.watch("stock", "orders")\n${READ}\n${WRITE}`, "time.sleep(0.01 * attempt)"), "passed"],
  [`def buy(pipe):\n${indent(`${READ}\n${WRITE.replace(".execute()", "")}`)}\nreturn r.transaction(buy, "stock", value_from_callable=True)`, "passed"],
  [`with r.lock("lock"), r.pipeline() as pipe:\n${indent(`${READ}\n${WRITE}`)}`, "passed"],
  [`pipe = r.pipeline()\n${READ}\n${WRITE}`, "failed"],
  [formatRetryLoop("while True", `${READ}\npipe.watch("stock")\n${WRITE}`), "failed"],
  [formatRetryLoop("if True", `pipe.watch("stock")\n${READ}\n${WRITE}`, 'return "sold out"'), "failed"],
  [`time.sleep(copy)\npipe = r.pipeline()\n${READ}\n${WRITE}`, "failed"],
  ["while True: pass", "failed"],
  ['return bought"', "unreadable"],
];

const report = new Report();

async function openInPython(page: Page, source: string): Promise<void> {
  await callEngine(page, "open", createInitialState(source));
  await callEngine(page, "switchLanguage", { language: "python" });
}

async function measureVerdicts(page: Page): Promise<void> {
  const directory = resolveRepositoryPath("web/lessons");
  const timings: { name: string; ms: number }[] = [];
  for (const file of readdirSync(directory).filter((name) => name.endsWith(".md"))) {
    const source = readFileSync(join(directory, file), "utf8");
    if (!source.includes("```python alternative")) continue;
    await openInPython(page, source);
    for (const [isSolved, expected] of [[false, "broken"], [true, "holds"]] as const) {
      await callEngine(page, "useSolution", { on: isSolved });
      const { ms, verdict } = await timeSearch(page);
      if (verdict !== expected) throw new Error(`${file}: got ${verdict} in place of ${expected}`);
      timings.push({ name: `${file.replaceAll(/^\w+-|\.md$/g, "")}, ${isSolved ? "solved" : "as given"}`, ms });
    }
  }
  report.add(`An exercise's verdict, the median of ${timings.length}`, timings.map(({ ms }) => ms), "ms", 3000);
  for (const { name, ms } of timings.toSorted((a, b) => b.ms - a.ms).slice(0, 3)) report.add(`Among the slowest: ${name}`, [ms], "ms", 3000);
}

async function measurePage(browser: Browser, url: string): Promise<void> {
  const page = await openLab(browser, url, "");
  const start = performance.now();
  // Every step has a new reply, so none is answered from a cache.
  await callEngine(page, "open", createInitialState(`~~~python client counter\n${PRELUDE}while True: last = r.incr("n")\n~~~\n`));
  report.add("Loading Python from txlab serve, to the first command", [performance.now() - start], "ms");
  report.add("A step", await measureLatencies(page, "click", () => page.getByRole("button", { name: "Step counter" }).click({ delay: CLICK_MS })), "ms", 16);
  await measureVerdicts(page);
}

function measureGrading(): void {
  using directory = mkdtempDisposableSync(join(tmpdir(), "txlab-"));
  const statuses = Array.from({ length: CLASS_SIZE }, (_, index) => {
    const [program, status] = ATTEMPTS[index % ATTEMPTS.length]!;
    // The comment keeps any two submissions from sharing a search or an interpreter's state.
    writeFileSync(join(directory.path, `student${100 + index}.py`), `# student ${index}\n${PRELUDE}${program}\n`);
    return status;
  });
  const start = performance.now();
  const csv = execFileSync(resolveRepositoryPath("bin/txlab"), ["grade", "--key", "flash-sale", "--format", "csv", directory.path], { encoding: "utf8", stdio: "pipe" });
  report.add(`Grading ${CLASS_SIZE} different submissions, a tenth of them endless`, [(performance.now() - start) / 1000], "s", 60);
  if (String(csv.trim().split("\n").slice(1).map((row) => row.split(",")[3])) !== String(statuses)) throw new Error(`wrong marks:\n${csv}`);
}

const selectedPart = process.argv[2];
if (selectedPart !== "page") measureGrading();
if (selectedPart !== "grade") await withBrowser(measurePage);
report.print("Python clients");
