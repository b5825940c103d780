// A fifth of the package's code, which only a policy with a pattern needs.
module.exports = () => require("re2js");
