@test "every attempt is made" {
  run bash -e "$SCRIPT"
  [ "$status" -eq 1 ]
  [[ $output == *"Attempt 1/2"*"Attempt 2/2"* ]]
}
