import { formatMessage } from "../messages.ts";

const API_ENTRIES = [
  ['r:get("k"), r:set("k", 1)', formatMessage("builder.referenceCommand")],
  ['r:pcall("GET", "k")', formatMessage("builder.referencePcall")],
  ['r:eval(scripts.NAME, 1, "k")', formatMessage("builder.referenceEval")],
  ["r:pipeline(function(p) … end)", formatMessage("builder.referencePipeline")],
  ["r:receive(ms)", formatMessage("builder.referenceReceive")],
  ["sleep(ms), now(), print(…)", formatMessage("builder.referenceTime")],
  ["me, copy, servers[i]", formatMessage("builder.referenceIdentity")],
  ["replicas[i]", formatMessage("builder.referenceReplicas")],
  ["results.NAME, crashed.NAME", formatMessage("builder.referenceResults")],
  ["count(list, value)", formatMessage("builder.referenceCount")],
];

const PYTHON_ENTRIES = [
  ["r = redis.Redis()", formatMessage("builder.pythonConnect")],
  ['redis.Redis("server2"), servers, replicas', formatMessage("builder.pythonServers")],
  ['r.eval(scripts.NAME, 1, "k")', formatMessage("builder.referenceEval")],
  ["return value", formatMessage("builder.pythonResult")],
  ["time, random, uuid, asyncio, print", formatMessage("builder.pythonLibrary")],
  ["me, copy", formatMessage("builder.pythonIdentity")],
];

export function Reference({ hasPython }: { hasPython: boolean }) {
  return (
    <>
      {hasPython && <ReferenceTable title={formatMessage("builder.pythonReferenceTitle")} entries={PYTHON_ENTRIES} />}
      <ReferenceTable title={formatMessage("builder.referenceTitle")} entries={API_ENTRIES} />
    </>
  );
}

function ReferenceTable({ title, entries }: { title: string; entries: string[][] }) {
  return (
    <details class="reference">
      <summary class="small muted">{title}</summary>
      <table class="small">
        <tbody>
          {entries.map(([name, description]) => (
            <tr key={name}>
              <th scope="row"><code>{name}</code></th>
              <td>{description}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}
