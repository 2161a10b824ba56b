import { ClientName } from "../controls/ClientName.tsx";
import { NumberField } from "../controls/fields.tsx";
import { useAsyncResult } from "../controls/hooks.ts";
import { formatDuration } from "../format.ts";
import { formatMessage, formatNumber } from "../messages.ts";
import { engine } from "../session.ts";
import { createPersistentSignal } from "../storage/preferences.ts";

const roundTripMs = createPersistentSignal<number>("round-trip-ms", 1);

export function Costs() {
  const clients = useAsyncResult(() => engine.call("getCosts", { roundTripMs: roundTripMs.value }), [roundTripMs.value, engine.race.value])?.clients ?? [];
  const sumColumn = (column: "roundTrips" | "bytesSent" | "aborts" | "modelledMs") => clients.reduce((sum, cost) => sum + cost[column], 0);
  return (
    <div class="report scrolls" tabIndex={0}>
      <table class="costs">
        <thead>
          <tr>
            <th>{formatMessage("dock.client")}</th>
            <th>{formatMessage("dock.roundTrips")}</th>
            <th>{formatMessage("dock.bytesSent")}</th>
            <th>{formatMessage("dock.aborts")}</th>
            <th>{formatMessage("dock.modelledTime")}</th>
          </tr>
        </thead>
        <tbody>
          {clients.map((cost) => (
            <tr key={cost.label}>
              <th scope="row"><ClientName {...cost} /></th>
              <td>{formatNumber(cost.roundTrips)}</td>
              <td>{formatNumber(cost.bytesSent)}</td>
              <td>{formatNumber(cost.aborts)}</td>
              <td>{formatDuration(cost.modelledMs)}</td>
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">{formatMessage("dock.total")}</th>
            <td>{formatNumber(sumColumn("roundTrips"))}</td>
            <td>{formatNumber(sumColumn("bytesSent"))}</td>
            <td>{formatNumber(sumColumn("aborts"))}</td>
            <td>{formatDuration(sumColumn("modelledMs"))}</td>
          </tr>
        </tfoot>
      </table>
      <div class="stack">
        <NumberField label={formatMessage("dock.networkDelay")} step="any" value={roundTripMs.value} onChange={(ms) => (roundTripMs.value = ms)} />
        <p class="muted">
          {formatMessage("dock.costsDescription")}
        </p>
      </div>
    </div>
  );
}
