export default {
  output: "standalone",
  outputFileTracingIncludes: { "/api/chat": ["./policy.yaml"] },
  // Only because this app lies inside another package.
  outputFileTracingRoot: import.meta.dirname,
  experimental: { cpus: 1 },
};
