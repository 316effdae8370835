# present, rolled_back or absent.
tama_state: present

# On the controller: the archive that `tama hooks seal --sign` wrote, with its .sig beside it.
tama_release: ""
# On the controller: the SSH keys that may sign a release.
tama_allowed_signers: ""

tama_home: "{{ ansible_env.HOME }}"
# Agents to wire besides those that the release lists. With neither, those found in the home.
tama_providers: []
# With rolled_back: the generation to go to. Without one, each run goes one further back.
tama_generation: ""
