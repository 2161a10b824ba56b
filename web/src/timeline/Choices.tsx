import { NumberField, Select } from "../controls/fields.tsx";
import type { ChoiceView } from "../engine/protocol.ts";
import { formatMessage } from "../messages.ts";
import { callEngine } from "../state.ts";

/** A step's choice points. Selecting another value takes the step again, and drops the steps after it. */
export function Choices({ step, choices }: { step: number; choices: ChoiceView[] }) {
  return (
    <div class="choices" role="group" aria-label={formatMessage("timeline.choices")}>
      {choices.map(({ index, label, value, options, count, isFraction }) => {
        const setChoice = (newValue: number) => callEngine("setChoice", { step, index, value: newValue });
        const titles = options.map(({ value: option, title, result }): [number, string] => [option, result ? formatMessage("timeline.optionWithResult", { title, result }) : title]);
        return (
          <div key={index}>
            <Select label={label} value={value} options={titles} onChange={setChoice} />
            {!!count && (isFraction
              ? <NumberField label={formatMessage("timeline.otherFraction")} step="any" max={1} value={value < 0 ? undefined : (value + 0.5) / count} onChange={(fraction) => setChoice(Math.min(Math.floor(fraction * count), count - 1))} />
              : <NumberField label={formatMessage("timeline.otherValue", { count })} min={1} max={count} value={value < 0 ? undefined : value + 1} onChange={(number) => setChoice(number - 1)} />)}
          </div>
        );
      })}
    </div>
  );
}
