echo hello
echo edited
