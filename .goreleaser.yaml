version: 2
project_name: foyer

before:
  hooks:
    - go run ./internal/cli/manual share

builds:
  - main: ./cmd/foyer
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/foyer/foyer/internal/version.release={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"

archives:
  - format_overrides:
      - {goos: windows, formats: [zip]}
    files: [LICENSE, README.md, CHANGELOG.md, docs, share]

nfpms:
  - formats: [deb]
    description: The front door between an organisation and AI agents
    homepage: https://github.com/foyer/foyer
    maintainer: The foyer maintainers <maintainers@users.noreply.foyer.example>
    license: Apache-2.0
    section: utils
    recommends: [ca-certificates]
    contents:
      - {src: share/foyer.1, dst: /usr/share/man/man1/foyer.1}
      - {src: share/foyer.bash, dst: /usr/share/bash-completion/completions/foyer}
      - {src: share/foyer.zsh, dst: /usr/share/zsh/vendor-completions/_foyer}
      - {src: share/foyer.fish, dst: /usr/share/fish/vendor_completions.d/foyer.fish}
      - {src: LICENSE, dst: /usr/share/doc/foyer/copyright}

checksum:
  name_template: checksums.txt

changelog:
  disable: true
