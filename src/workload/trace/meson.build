# protobuf-c's code for Chakra's messages.
generated_sources = custom_target('chakra-messages',
  input: 'chakra.proto',
  output: ['chakra.pb-c.c', 'chakra.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'])
