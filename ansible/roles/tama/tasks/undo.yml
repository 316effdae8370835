- name: Look for the installed runtime
  ansible.builtin.stat:
    path: "{{ tama_home }}/.tama/current/bin/tama"
    get_checksum: false
  register: tama_runtime

- name: Roll back or uninstall
  ansible.builtin.command:
    argv: >-
      {{ [tama_home ~ '/.tama/current/bin/tama', '--home', tama_home, '--global', '--json']
         + ['--dry-run' if ansible_check_mode else '--yes', 'hooks']
         + (['uninstall'] if tama_state == 'absent' else ['rollback'])
         + (['--to', tama_generation | string] if tama_state != 'absent' and tama_generation != '' else []) }}
  when: tama_runtime.stat.exists
  register: tama_result
  check_mode: false
  changed_when: tama_result.rc == 0 and (tama_result.stdout | from_json).changed
