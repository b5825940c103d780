import { readFile } from "node:fs/promises";

const DECLARATIONS = "const Object = ({}).constructor, Array = [].constructor;";

/**
 * cel-js tells a value's type by its constructor. The edge runtime of `next dev` and `next start` puts proxies in place of
 * these globals, so `({}).constructor !== Object` there, and every expression would fail.
 */
export const trueBuiltIns = {
  name: "true built-ins",
  setup(bundler) {
    bundler.onLoad({ filter: /cel-js[\\/]lib[\\/].*\.js$/ }, async ({ path }) => ({
      contents: `${DECLARATIONS}\n${await readFile(path, "utf8")}`,
    }));
  },
};
