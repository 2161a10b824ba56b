import { Checkbox, NumberField, Select } from "../controls/fields.tsx";
import type { LabView, Settings } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { callEngine } from "../state.ts";

const BUDGETS: [keyof Settings & ("crashes" | "stalls" | "drops" | "restarts" | "failovers" | "partitions" | "evictions"), string, string][] = [
  ["crashes", formatMessage("builder.crashes"), formatMessage("builder.crashesDescription")],
  ["stalls", formatMessage("builder.stalls"), formatMessage("builder.stallsDescription")],
  ["drops", formatMessage("builder.drops"), formatMessage("builder.dropsDescription")],
  ["restarts", formatMessage("builder.restarts"), formatMessage("builder.restartsDescription")],
  ["failovers", formatMessage("builder.failovers"), formatMessage("builder.failoversDescription")],
  ["partitions", formatMessage("builder.partitions"), formatMessage("builder.partitionsDescription")],
  ["evictions", formatMessage("builder.evictions"), formatMessage("builder.evictionsDescription")],
];

export function WorldSettings({ lab: { settings, seed } }: { lab: LabView }) {
  const setSetting = (name: string, value: string | number | boolean) => callEngine("setSetting", { name, value: String(value) });
  const setLimit = (name: string, ms: number) => setSetting(name, Number.isNaN(ms) ? "" : ms);
  const placeholder = formatMessage("builder.unlimited");
  return (
    <section class="card block" aria-label={formatMessage("builder.worldTitle")}>
      <div class="card-head">
        <h2 class="caption">{formatMessage("builder.worldTitle")}</h2>
        <span class="small muted">{formatMessage("builder.worldDescription")}</span>
      </div>
      <div class="row spaced block-options">
        {BUDGETS.map(([name, label, title]) => (
          <NumberField key={name} label={label} title={title} value={settings[name]} onChange={(count) => setSetting(name, count)} />
        ))}
      </div>
      <div class="row spaced block-options">
        <NumberField label={formatMessage("builder.startWindow")} title={formatMessage("builder.startWindowDescription")} placeholder={placeholder} value={settings.startWindow} onChange={(ms) => setLimit("start_window", ms)} />
        <NumberField label={formatMessage("builder.maxStall")} title={formatMessage("builder.maxStallDescription")} placeholder={placeholder} value={settings.maxStall} onChange={(ms) => setLimit("max_stall", ms)} />
      </div>
      <div class="row spaced block-options">
        <NumberField label={formatMessage("builder.servers")} min={1} value={settings.servers} onChange={(servers) => setSetting("servers", servers)} />
        <NumberField label={formatMessage("builder.replicas")} title={formatMessage("builder.replicasDescription")} value={settings.replicas} onChange={(replicas) => setSetting("replicas", replicas)} />
        <Checkbox label={formatMessage("builder.cluster")} title={formatMessage("builder.clusterDescription")} value={settings.cluster} onChange={(isCluster) => setSetting("cluster", isCluster)} />
        <Select
          label={formatMessage("builder.evictionPolicy")}
          value={settings.evictionPolicy}
          options={settings.evictionPolicies.map((policy) => [policy, policy])}
          onChange={(policy) => setSetting("eviction_policy", policy)}
        />
        <Select
          label={formatMessage("builder.persistence")}
          value={settings.persistence}
          options={[["always", formatMessage("builder.persistAlways")], ["everysec", formatMessage("builder.persistEverySecond")], ["none", formatMessage("builder.persistNone")]]}
          onChange={(persistence) => setSetting("persistence", persistence)}
        />
        <NumberField label={formatMessage("builder.seed")} value={seed} onChange={(newSeed) => callEngine("setSeed", { seed: newSeed })} />
      </div>
    </section>
  );
}
