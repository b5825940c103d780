declare function requireParser(): unknown;
export = requireParser;
