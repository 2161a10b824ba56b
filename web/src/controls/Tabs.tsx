import type { Signal } from "@preact/signals";
import { moveFocusByArrowKey } from "./arrow-keys.ts";

interface TabsProps<T extends string> {
  label: string;
  /** The id of the panel that they switch. */
  panel: string;
  titles: [T, string][];
  selected: Signal<T>;
}

export function Tabs<T extends string>({ label, panel, titles, selected }: TabsProps<T>) {
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={(event) => moveFocusByArrowKey(event)?.click()}>
      {titles.map(([name, title]) => (
        <button
          key={name}
          type="button"
          role="tab"
          id={`${panel}-${name}`}
          aria-controls={panel}
          aria-selected={selected.value === name}
          tabIndex={selected.value === name ? 0 : -1}
          onClick={() => (selected.value = name)}
        >
          {title}
        </button>
      ))}
    </div>
  );
}
