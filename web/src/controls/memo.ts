import { Component, type ComponentChild, createElement, type FunctionComponent } from "preact";

/** A component that re-renders only when a prop has changed. preact/compat has one, but would also change how events work. */
export function memo<P extends object>(component: FunctionComponent<P>) {
  return class extends Component<P> {
    override shouldComponentUpdate(nextProps: P): boolean {
      const propNames = Object.keys({ ...this.props, ...nextProps }) as (keyof P)[];
      return propNames.some((name) => nextProps[name] !== (this.props as P)[name]);
    }

    render(): ComponentChild {
      return createElement(component, this.props as P);
    }
  };
}
