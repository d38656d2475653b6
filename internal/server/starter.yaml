# yaml-language-server: $schema=@SCHEMA@
# Check this file with 'foyer serve --dry-run', and run it with 'foyer serve'.
# Paths are relative to it. It holds no secret, so it can be committed.

name: @NAME@
# The address that people use. Every published URL is built from it.
origin: @ORIGIN@
summary: @SUMMARY@

# A folder of Markdown and MDX. Everyone can read and search it.
@DOCS@

# To let people run 'foyer connect', register a public client with this
# redirect URI at your identity provider, then fill in what follows.
#sign_in:
#  issuer: https://login.example.com
#  client_id: foyer
#  redirect_uris: [http://127.0.0.1:51789/callback]

# What people's tools can be pointed at. Nothing is granted unless 'for' says so.
#profiles:
#  - id: prod
#    display_name: Production
#    for: {groups: [engineering]}
#    provider:
#      base_url: https://gateway.example.com/v1
#      wire_api: responses
#      auth: {env_var: GATEWAY_API_KEY}
#    model: {default: example-large}
#    credentials:
#      GATEWAY_API_KEY: {env: GATEWAY_KEY}
