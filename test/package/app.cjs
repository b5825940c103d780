const assert = require("node:assert/strict");
const { parsePolicy } = require("toolrail");
const { loadPolicy } = require("toolrail/node");

assert.match(parsePolicy("{ version: 1, rules: { once: { tools: pay, limit: 1 } } }").prompt, /pay/);
assert.throws(() => loadPolicy("absent.yaml"), /no such file/);
assert.ok(require("toolrail/policy.schema.json").properties.rules);
console.log("CommonJS works.");
