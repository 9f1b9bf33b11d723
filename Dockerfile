# The whole stack in one image. docs/docker.md says how to run it.

FROM docker.io/oven/bun:1.5.0 AS build
WORKDIR /source
COPY package.json bun.lock bunfig.toml ./
RUN bun install --frozen-lockfile --ignore-scripts
COPY . .
RUN bun docker/build.ts /programs

FROM docker.io/library/debian:bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      bubblewrap ca-certificates curl fish git openssh-client procps tini tmux \
 && rm -rf /var/lib/apt/lists/*

# Claude Code refuses to skip permissions as root. A mounted repo often belongs to another user id.
RUN groupadd --gid 1337 cosaw \
 && useradd --uid 1337 --gid 1337 --create-home --shell /bin/bash cosaw \
 && install --directory --owner=1337 --group=1337 /workspace \
 && git config --system user.name COSAW \
 && git config --system user.email cosaw@localhost \
 && git config --system safe.directory '*'

COPY --from=build /programs/ /usr/local/bin/
COPY --chmod=755 docker/entrypoint.sh /usr/local/bin/cosaw-entrypoint

ENV HOME=/home/cosaw \
    PATH=/home/cosaw/.local/bin:/usr/local/bin:/usr/bin:/bin \
    SHELL=/bin/bash \
    LANG=C.UTF-8 \
    DISABLE_AUTOUPDATER=1 \
    COSAW_HOME=/home/cosaw/state \
    COSAW_HOST=0.0.0.0 \
    COSAW_PORT=9763 \
    COSAW_WORKSPACES=/workspace \
    COSAW_WORKTREES=/workspace/.cosaw-worktrees \
    COSAW_TMUX_SOCKET=cosaw-orch

USER 1337:1337
WORKDIR /workspace
VOLUME /home/cosaw
EXPOSE 9763
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s \
  CMD curl --fail --silent --show-error --noproxy '*' "http://127.0.0.1:${COSAW_PORT}/health" || exit 1

# tini reaps the processes that agents orphan.
ENTRYPOINT ["tini", "--", "cosaw-entrypoint"]
CMD ["phase-orchestrator"]
