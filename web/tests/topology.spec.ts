import { expect, type Locator, type Page } from "@playwright/test";
import { waitUntilReady } from "./support/engine.ts";
import { formatBlock, getButton, getLastReply, getRegion, getVerdictIcon, openLab, openPage, selectMenuItem, selectTab, stepClients, test, typeCommands } from "./support/page.ts";

function getGroup(page: Page, name: string): Locator {
  return getRegion(page, "Servers and keys").getByRole("group", { name, exact: true });
}

test("the picture follows replication, a failover and a demotion, and a link restores it", async ({ page, browser }) => {
  await openPage(page, "split-brain");
  await stepClients(page, "clerk.1 clerk.1");
  await expect(page.locator(".replication-link")).toHaveText("lag 1");
  await expect(getGroup(page, "Keys of server 1")).toContainText('"101"');
  await expect(getGroup(page, "Keys of replica 1")).toContainText('"100"');
  await getButton(getGroup(page, "replica 1"), "Replicate to replica 1").click();
  await expect(page.locator(".replication-link")).toHaveText("in sync");
  await expect(getGroup(page, "Keys of replica 1")).toContainText('"101"');
  await expect(page.locator(".replication-arrow")).toHaveCount(1);

  await stepClients(page, "clerk.2");
  await selectMenuItem(page, "Actions for replica 1", "Fail over to replica 1");
  await expect(getGroup(page, "server 1")).toContainText(/old primary.*clerk\.2/);
  await expect(getGroup(page, "replica 1").getByText("primary", { exact: true })).toBeVisible();
  await getButton(getGroup(page, "server 1"), "Demote server 1").click();
  await expect(getGroup(page, "server 1")).toContainText("Replicates replica 1: in sync");

  await getButton(page, "Share").click();
  await expect(page.getByLabel("Link", { exact: true })).toHaveValue(/#lab=/);
  const freshPage = await (await browser.newContext({ viewport: page.viewportSize() })).newPage();
  await freshPage.goto(await page.getByLabel("Link", { exact: true }).inputValue());
  await waitUntilReady(freshPage);
  await expect(getGroup(freshPage, "server 1")).toContainText("Replicates replica 1: in sync");
  await expect(freshPage.locator(".replication-arrow")).toHaveCount(2);
  await freshPage.context().close();
});

test("a counterexample names the write that the promoted replica lacked", async ({ page }) => {
  await openPage(page, "failover");
  await getButton(page, "Check every schedule").click();
  await getButton(page, "Show the 3 steps").click();
  await expect(getRegion(page, "Handout")).toContainText("was acknowledged, but had not reached replica 1 when it was promoted");
  await page.locator('[data-step="2"] .box').click();
  await expect(getRegion(page, "Step details")).toContainText("Had not reached replica 1step 1: SET order:7 teapot");
});

test("Build adds a replica, which a console joins, and whose link is cut and healed by hand", async ({ page }) => {
  await openLab(page, "# Empty");
  await selectTab(page, "Build");
  for (const label of ["Replicas", "Partitions"]) {
    await page.getByLabel(label, { exact: true }).fill("1");
    await page.keyboard.press("Enter");
    await page.waitForFunction((setting) => txlab.engine.lab.value?.source.includes(setting), `${label.toLowerCase()} = 1`);
  }
  await page.getByLabel("Eviction policy").selectOption("volatile-ttl");
  await page.getByLabel("Cluster").click();
  await page.waitForFunction(() => /eviction_policy = "volatile-ttl"\s+cluster = true/.test(txlab.engine.lab.value?.source ?? ""));

  await selectTab(page, "Run");
  await selectMenuItem(page, "Server", "Cut the link to replica 1");
  await typeCommands(page, "A", "SET x 1");
  await expect(page.locator(".replication-link")).toHaveText("cut, lag 1");
  await selectMenuItem(page, "Actions for replica 1", "Open a console here");
  await typeCommands(page, "C", "DBSIZE");
  await expect(getLastReply(page, "C")).toHaveText("(integer) 0");
  await getButton(page, "Heal the link to replica 1").click();
  await getButton(page, "Replicate to replica 1").click();
  await typeCommands(page, "C", "DBSIZE");
  await expect(getLastReply(page, "C")).toHaveText("(integer) 1");
});

test("a client's cut link shows in the picture, and heals from its pane", async ({ page }) => {
  await openPage(page, "redlock-partition");
  await selectMenuItem(page, "Fault for candidate.1", "Cut the link");
  await expect(getGroup(page, "server 1")).toContainText("cut off: candidate.1");
  await getButton(getRegion(page, "Client candidate.1"), /Heal the link/).click();
  await expect(getGroup(page, "server 1")).not.toContainText("cut off");
});

test("a check that may hold vacuously says so", async ({ page }) => {
  await openLab(page, formatBlock("lua client worker", 'return "busy"') + formatBlock('lua check "one owner"', 'assert(count(results.worker, "owner") <= 1)'));
  await getButton(page, "Check every schedule").click();
  const verdicts = page.getByRole("list", { name: "Verdicts" });
  await expect(getVerdictIcon(verdicts, "one owner")).toHaveAccessibleName("holds");
  await expect(verdicts.locator(".vacuous")).toContainText("it may hold vacuously");
});
