import type { ComponentChildren } from "preact";
import { useId, useRef } from "preact/hooks";
import { moveFocusByArrowKey } from "./arrow-keys.ts";
import { Icon, type IconName } from "./Icon.tsx";

export interface MenuItem {
  title: string;
  description?: string;
  run(): unknown;
}

interface MenuProps {
  label: string;
  icon?: IconName;
  variant?: "quiet";
  items: MenuItem[];
  children?: ComponentChildren;
}

const MARGIN = 4;

export function Menu({ label, icon, variant, items, children }: MenuProps) {
  const id = useId();
  const triggerButton = useRef<HTMLButtonElement>(null);
  const popover = useRef<HTMLDivElement>(null);

  function toggleMenu(event: MouseEvent) {
    event.preventDefault();
    const [menu, triggerRect] = [popover.current, triggerButton.current?.getBoundingClientRect()];
    if (!menu || !triggerRect || !menu.togglePopover()) return;
    const fitsBelow = triggerRect.bottom + menu.offsetHeight + 2 * MARGIN < innerHeight;
    menu.style.left = `${Math.max(MARGIN, Math.min(triggerRect.left, innerWidth - menu.offsetWidth - MARGIN))}px`;
    menu.style.top = `${Math.max(MARGIN, fitsBelow ? triggerRect.bottom + MARGIN : triggerRect.top - menu.offsetHeight - MARGIN)}px`;
    menu.querySelector("button")?.focus();
  }

  function closeMenu() {
    popover.current?.hidePopover();
    triggerButton.current?.focus();
  }

  return (
    <>
      <button ref={triggerButton} type="button" class={`button ${variant ?? ""}`} popovertarget={id} aria-haspopup="menu" aria-label={label} title={label} onClick={toggleMenu}>
        {icon && <Icon name={icon} />}
        {children}
      </button>
      <div ref={popover} id={id} popover="auto" role="menu" aria-label={label} class="menu" onKeyDown={(event) => (event.key === "Tab" ? closeMenu() : moveFocusByArrowKey(event))}>
        {items.map(({ title, description, run }, index) => (
          <button key={index} type="button" role="menuitem" onClick={() => (closeMenu(), run())}>
            {title}
            {description && <span class="small muted">{description}</span>}
          </button>
        ))}
      </div>
    </>
  );
}
