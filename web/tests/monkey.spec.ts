import { expect } from "@playwright/test";
import { waitUntilReady } from "./support/engine.ts";
import { test, openPage } from "./support/page.ts";

/** TXLAB_STRESS sets the number of seeds. */
const SEEDS = Number(process.env.TXLAB_STRESS ?? 1);
const ACTIONS = 300;

/** Runs in the page: uses whatever control is on screen, and gives the names of those that it used. */
async function useControlsAtRandom([seed, count]: readonly [number, number]): Promise<string[]> {
  let state = seed;
  const randomInt = (n: number) => Math.floor(((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32) * n);
  const pickRandom = <T>(list: readonly T[]) => list[randomInt(list.length)] as T;
  const lines = ["WATCH stock", "MULTI", "EXEC", "DECR stock", "SET t 1 PX 30", "BLPOP q 0", "RPUSH q 1", "HSET h <b> =1+1", 'GET "', "HELP", "CLEAR"];
  const dispatchEvent = (target: Element, type: string) => target.dispatchEvent(new Event(type, { bubbles: true }));
  const pressKey = (target: Element, key: string) => target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true, cancelable: true }));
  const usedCount: string[] = [];
  for (let i = 0; i < count; i++) {
    const scope = document.querySelector("dialog[open], .menu:popover-open") ?? document;
    const controls = [...scope.querySelectorAll<HTMLElement>("button, summary, input, select, textarea, .cm-content, .timeline")];
    // These leave the page for the browser's own windows, and the list of languages reloads it.
    const control = pickRandom(controls.filter((candidate) => candidate.checkVisibility() && !/^(Open|Save|SVG|Copy|Licences)$|简体中文/.test(candidate.textContent)));
    usedCount.push(control.ariaLabel ?? control.textContent);
    control.focus();
    if (control instanceof HTMLTextAreaElement) {
      document.execCommand("selectAll");
      document.execCommand("insertText", false, pickRandom(lines));
      pressKey(control, pickRandom(["Enter", "Enter", "Enter", "Tab", "ArrowUp"]));
    } else if (control instanceof HTMLSelectElement) {
      control.selectedIndex = randomInt(control.length);
      dispatchEvent(control, "change");
    } else if (control instanceof HTMLInputElement && control.type !== "checkbox") {
      control.value = String(randomInt(4));
      dispatchEvent(control, "input");
      dispatchEvent(control, "change");
    } else if (control.isContentEditable) {
      document.execCommand("insertText", false, pickRandom([" ", "\n", "\n", "--\n"]));
    } else if (control.matches(".timeline")) {
      pressKey(control, pickRandom(["ArrowLeft", "ArrowRight", "Home", "End", "Enter"]));
    } else {
      control.click();
    }
    await txlab.engine.call("assistInput", { text: "" }); // answered once the control's own call has been
    await new Promise(requestAnimationFrame);
  }
  return usedCount;
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`controls used at random raise no error, and the lab and the drafts survive a reload (seed ${seed})`, async ({ page }) => {
    await openPage(page, seed % 2 ? "wrong-release" : "");
    const usedCount = await page.evaluate(useControlsAtRandom, [seed, ACTIONS] as const);
    expect(new Set(usedCount).size).toBeGreaterThan(30);
    const readSourceText = () =>
      page.evaluate(async () => {
        (document.activeElement as HTMLElement).blur();
        await txlab.engine.call("pause");
        return [txlab.engine.lab.value?.source, txlab.workspace.sidecar.value.drafts];
      });
    const previousState = await readSourceText();
    await page.reload();
    await waitUntilReady(page);
    expect(await readSourceText()).toEqual(previousState);
  });
}
