/**
 * Runs in the page, and lists the text that cannot be read: what is cut off by a box that does not scroll that way,
 * sticks out of the window, or lies in a scroller too low for one line. The timeline and the editors place their own text.
 */
export function findClippedText(): string[] {
  const clippedTexts: string[] = [];
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  while (walker.nextNode()) {
    const { parentElement, textContent } = walker.currentNode;
    if (!textContent?.trim() || !parentElement?.checkVisibility({ visibilityProperty: true }) || parentElement.closest(".visually-hidden, svg, .editor, select")) continue;
    range.selectNodeContents(walker.currentNode);
    const text = range.getBoundingClientRect();
    // A space at the end of a wrapped line may hang over the edge.
    const tolerance = /\s/.test(textContent) ? parseFloat(getComputedStyle(parentElement).fontSize) * 0.65 : 1;
    let isScrollable = false;
    let isClipped = text.right > innerWidth + tolerance;
    for (let ancestor: Element | null = parentElement; ancestor && !isClipped; ancestor = ancestor.matches("dialog, .menu") ? null : ancestor.parentElement) {
      const { overflowY, contain, lineHeight } = getComputedStyle(ancestor);
      if (overflowY === "visible" && contain !== "strict" && !ancestor.matches("button")) continue;
      const { left, right, top, bottom, height } = ancestor.getBoundingClientRect();
      if (overflowY === "auto") isScrollable = true;
      isClipped = text.left < left - 1 || text.right > right + tolerance || (isScrollable ? height < parseFloat(lineHeight) : text.top < top - 1 || text.bottom > bottom + 1);
    }
    if (isClipped) clippedTexts.push(textContent);
  }
  return clippedTexts;
}
