- name: Make a folder for the release
  ansible.builtin.tempfile:
    state: directory
  register: tama_work
  check_mode: false
  changed_when: false

- name: Install from that folder
  check_mode: false
  block:
    - name: Copy the release, its signature and the allowed signers
      ansible.builtin.copy:
        src: "{{ item.value }}"
        dest: "{{ tama_work.path }}/{{ item.key }}"
        mode: "0600"
      with_dict:
        release.tar: "{{ tama_release }}"
        release.tar.sig: "{{ tama_release }}.sig"
        signers: "{{ tama_allowed_signers }}"
      changed_when: false

    # The program comes from the archive, so it cannot be the one to vouch for it.
    - name: Verify the signature, and only then take the program out
      ansible.builtin.shell:
        chdir: "{{ tama_work.path }}"
        cmd: |
          set -e
          signer=$(ssh-keygen -Y find-principals -f signers -s release.tar.sig | head -n 1)
          ssh-keygen -Y verify -n tama-release -I "$signer" -f signers -s release.tar.sig <release.tar
          tar -xf release.tar bin/tama
      changed_when: false

    - name: Install the release or, in check mode, plan it
      ansible.builtin.command:
        chdir: "{{ tama_work.path }}"
        argv: >-
          {{ ['bin/tama', '--home', tama_home, '--json', '--yes', 'hooks']
             + ['plan' if ansible_check_mode else 'install-release', 'release.tar']
             + tama_providers | map('regex_replace', '^', '--provider=') | list }}
      register: tama_result
      changed_when: tama_result.rc == 0 and (tama_result.stdout | from_json).changed
  always:
    - name: Remove the folder
      ansible.builtin.file:
        path: "{{ tama_work.path }}"
        state: absent
      changed_when: false
