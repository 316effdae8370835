- name: Check the variables
  ansible.builtin.assert:
    that:
      - tama_state in ['present', 'rolled_back', 'absent']
      - tama_state != 'present' or (tama_release | length > 0 and tama_allowed_signers | length > 0)
    quiet: true

- name: Bring the hooks to their state
  ansible.builtin.include_tasks:
    file: "{{ 'install.yml' if tama_state == 'present' else 'undo.yml' }}"
