const CONTAINER_SELECTOR = 'section, [role="tabpanel"]';

/**
 * Many controls are removed once they are used. The focus then moves to the nearest remaining container, so that a
 * keyboard or screen reader user does not restart from the top of the page.
 */
export function restoreFocusOnRemoval(): void {
  let focused: Element | undefined;
  let containers: HTMLElement[] = [];
  addEventListener("focusin", (event) => {
    focused = event.target as Element;
    containers = event.composedPath().filter((node): node is HTMLElement => node instanceof HTMLElement && node.matches(CONTAINER_SELECTOR));
  });
  new MutationObserver(() => {
    if (!focused || focused.isConnected) return;
    focused = undefined;
    const container = containers.find(({ isConnected }) => isConnected) ?? document.querySelector<HTMLElement>("main section:not([hidden])");
    if (!container || document.activeElement !== document.body) return;
    container.tabIndex = -1;
    container.addEventListener("blur", () => container.removeAttribute("tabindex"), { once: true });
    container.focus({ preventScroll: true });
  }).observe(document.body, { childList: true, subtree: true });
}
