import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./Icon.tsx";

export interface ButtonProps {
  onClick(): unknown;
  children?: ComponentChildren;
  icon?: IconName;
  variant?: "primary" | "quiet" | "client";
  /** The accessible name, if the text is missing or insufficient. */
  label?: string;
  title?: string;
  disabled?: boolean;
  pressed?: boolean;
}

/** A disabled button keeps the focus, so that a keyboard user who steps to the end does not lose their position. */
export function Button({ onClick, children, icon, variant, label, title, disabled, pressed }: ButtonProps) {
  return (
    <button
      type="button"
      class={`button ${variant ?? ""}`}
      aria-label={label}
      aria-disabled={disabled}
      aria-pressed={pressed}
      title={title ?? label}
      onClick={() => disabled || onClick()}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
