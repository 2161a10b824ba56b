import { useLayoutEffect, useRef } from "preact/hooks";
import { registerInputFlush } from "../pending-input.ts";

interface FieldProps<T> {
  label: string;
  value: T;
  /** Resolving to false rejects the value. */
  onChange(value: T): unknown;
  title?: string;
  disabled?: boolean;
}

/** Commits on the change event or a flush, and restores value if commit resolves to false. */
function useCommitOnChange(value: string, commit: (input: HTMLInputElement) => unknown) {
  const ref = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (ref.current) ref.current.value = value;
  }, [value]);
  async function onChange() {
    const input = ref.current;
    if (input && (await commit(input)) === false) input.value = value;
  }
  useLayoutEffect(() => registerInputFlush(() => ref.current === document.activeElement && ref.current?.value !== value && onChange()));
  return { ref, onChange };
}

export function TextField({ label, value, onChange, title, disabled, autoFocus }: FieldProps<string> & { autoFocus?: boolean }) {
  const inputProps = useCommitOnChange(value, (input) => onChange(input.value));
  useLayoutEffect(() => void (autoFocus && inputProps.ref.current?.focus()), []);
  return (
    <label class="field" title={title}>
      {label}
      <input type="text" spellcheck={false} autocapitalize="off" disabled={disabled} {...inputProps} />
    </label>
  );
}

interface NumberFieldProps extends Omit<FieldProps<number>, "value"> {
  /** If undefined, the field is empty. */
  value: number | undefined;
  min?: number;
  max?: number;
  step?: number | "any";
  /** If given, the field may be cleared, and onChange then gets NaN. */
  placeholder?: string;
}

export function NumberField({ label, value, onChange, title, disabled, min = 0, max, step = 1, placeholder }: NumberFieldProps) {
  const inputProps = useCommitOnChange(String(value ?? ""), (input) => input.reportValidity() && onChange(input.valueAsNumber));
  return (
    <label class="field" title={title}>
      {label}
      <input type="number" class={placeholder || max ? "wide" : undefined} required={!placeholder} placeholder={placeholder} min={min} max={max} step={step} disabled={disabled} {...inputProps} />
    </label>
  );
}

export function Checkbox({ label, value, onChange, title, disabled }: FieldProps<boolean>) {
  return (
    <label class="field" title={title}>
      <input type="checkbox" checked={value} disabled={disabled} onChange={(event) => onChange(event.currentTarget.checked)} />
      {label}
    </label>
  );
}

interface SelectProps<T> extends FieldProps<T> {
  options: [T, string][];
  /** Only screen readers get the label. */
  hideLabel?: boolean;
}

export function Select<T extends string | number>({ label, value, onChange, title, disabled, options, hideLabel }: SelectProps<T>) {
  function selectOption(index: number) {
    const option = options[index];
    if (option) onChange(option[0]);
  }
  return (
    <label class="field" title={title}>
      <span class={hideLabel ? "visually-hidden" : ""}>{label}</span>
      <select value={value} disabled={disabled} onChange={(event) => selectOption(event.currentTarget.selectedIndex)}>
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
