galaxy_info:
  author: tama
  description: Installs a signed release of coding-agent hooks with tama
  license: MIT
  min_ansible_version: "2.14"
