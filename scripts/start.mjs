// `npm start`: runs the enrolment example from source, first installing what a fresh clone lacks.
import "./install-if-missing.mjs";

if (!process.exitCode) {
  const { register } = await import("tsx/esm/api");
  register();
  await import("../examples/enrolment/main.ts");
}
