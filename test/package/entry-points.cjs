const assert = require("node:assert/strict");

for (const entry of Object.keys(require("toolrail/package.json").exports)) {
  assert.notEqual(Object.keys(require(entry.replace(".", "toolrail"))).length, 0, entry);
}
console.log("Every entry point loads.");
