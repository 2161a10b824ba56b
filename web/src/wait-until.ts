import { effect } from "@preact/signals";

/** Resolves once a condition on signals is true. */
export function waitUntil(condition: () => boolean): Promise<void> {
  return new Promise((resolve) => {
    effect(function () {
      if (!condition()) return;
      resolve();
      this.dispose();
    });
  });
}
