declare function requireRe2(): unknown;
export = requireRe2;
