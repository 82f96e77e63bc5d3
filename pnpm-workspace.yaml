packages:
  - packages/*
  - tools/*
  - docs

catalog:
  "@types/node": ^20.19.0
  fast-check: ^4.11.1
  onnxruntime-web: ^1.31.1
  playwright-core: ^1.64.1
  rolldown: ^1.5.1
  typescript: ^7.1.2
  vitest: ^4.1.12

# Lets `npx -y pnpm@10 test` install and run in one command.
verifyDepsBeforeRun: install
# That install must not mix its output with a script's results.
useStderr: true

ignoredBuiltDependencies:
  - esbuild
  - koffi
  - protobufjs

# Changesets 2 would make each minor release a major one, because the packages are each other's peers.
patchedDependencies:
  "@changesets/assemble-release-plan@6.0.10": tools/release/patches/assemble-release-plan.patch
