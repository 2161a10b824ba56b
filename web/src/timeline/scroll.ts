/** Centers a row that is out of view. Unlike scrollIntoView, it never scrolls the page. container must be the row's offsetParent. */
export function scrollIntoContainer(container: HTMLElement, row: HTMLElement): void {
  const top = row.offsetTop - container.scrollTop;
  if (top < 0 || top + row.offsetHeight > container.clientHeight) container.scrollTop = row.offsetTop - Math.max(0, container.clientHeight - row.offsetHeight) / 2;
}
