import { formatMessage } from "../messages.ts";

/** The template of a new lab: the smallest one with a race. */
export default `# ${formatMessage("shell.newLabTitle")}

${formatMessage("shell.newLabIntroduction")}

~~~redis setup
SET counter 0
~~~

~~~lua client visitor copies=2
local seen = tonumber(r:get("counter"))
r:set("counter", seen + 1)
~~~

~~~lua check "${formatMessage("shell.newLabCheck")}"
assert(tonumber(r:get("counter")) == #results.visitor, "${formatMessage("shell.newLabViolation")}")
~~~
`;
