// CommonJS, since only `require` loads a module both on demand and at once, in Node and in a bundle alike.
module.exports = () => require("unbash");
